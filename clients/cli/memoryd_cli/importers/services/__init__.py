"""The data exports of ChatGPT, Claude and mem0."""
