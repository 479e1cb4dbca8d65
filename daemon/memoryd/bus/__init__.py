"""Sockets, the actor loop and the supervisor."""
