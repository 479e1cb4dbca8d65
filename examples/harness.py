"""A chat with long-term memory: `python harness.py BASE_URL MODEL`, with any key in OPENAI_API_KEY."""

import json
import os
import sys
import uuid

import httpx

from memoryd_client import Client

base_url, model = sys.argv[1:]
headers = {"Authorization": f"Bearer {os.environ.get('OPENAI_API_KEY') or 'none'}"}
api = httpx.Client(base_url=base_url, headers=headers, timeout=300)
memory, here = Client(agent="example"), {"session": f"example:{uuid.uuid4()}", "cwd": os.getcwd()}
chat, history = memory.conversation(**here), []
tools = [
    {"type": "function", "function": {key: tool[key] for key in ("name", "description", "parameters")}}
    for tool in memory.call("tools.list")["tools"]
]

for question in filter(None, map(str.strip, sys.stdin)):
    system = {"role": "system", "content": chat.system_prompt()}
    history.append({"role": "user", "content": f"{question}\n\n{chat.context(question)}".strip()})
    used = []
    while True:
        request = {"model": model, "messages": [system, *history], "tools": tools}
        reply = api.post("chat/completions", json=request).raise_for_status().json()["choices"][0]["message"]
        history.append(reply)
        if not reply.get("tool_calls"):
            break
        for call in reply["tool_calls"]:
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"] or "{}")
            result = memory.call_tool(name, arguments, **here)
            history.append({"role": "tool", "tool_call_id": call["id"], "content": result.text})
            used += [] if result.is_error else [name]
    print(answer := reply["content"] or "", flush=True)
    chat.end_turn([{"role": "user", "text": question}, {"role": "assistant", "text": answer}], used)
