"""Words, sentences and dates: what every other subject builds on."""
