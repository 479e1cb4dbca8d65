def test_a_tool_call_that_names_no_agent_stays_on_its_side_of_an_isolation(client, folder):
    inside, outside = folder("inside"), folder("outside")
    client.write("The kestrel cluster is in Oslo", cwd=inside)
    client.write("Another project", cwd=outside)
    client.call("project.update", cwd=inside, isolated=True)

    def recalled(cwd):
        arguments = {"query": "kestrel", "project": inside}
        return client.call("tools.call", name="memory_recall", arguments=arguments, cwd=cwd)["text"]

    assert "Oslo" in recalled(inside)
    assert "other side of an isolation" in recalled(outside)
