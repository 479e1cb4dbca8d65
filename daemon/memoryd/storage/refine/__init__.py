"""The work that a model does on memories."""
