"""The programs with which an agent opens a file in the shell. The hooks import this, so it imports nothing."""

READERS = ("cat", "head", "tail", "sed", "nl", "bat", "less", "more", "awk")
