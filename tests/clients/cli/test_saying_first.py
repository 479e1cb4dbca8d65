def test_setting_up_one_agent_says_where_text_may_go_before_it_acts(memoryd):
    shown = memoryd("setup", "codex")
    assert shown.index("model provider of every other") < shown.index("Created")


def test_models_says_that_a_route_is_held(memoryd, client, endpoint):
    always = {"enabled": True, "windows": ["00:00-24:00"], "weekdays_only": False}
    client.set_settings(endpoint.settings() | {f"model.peak.{key}": value for key, value in always.items()})
    assert "held: peak hours" in memoryd("models")
