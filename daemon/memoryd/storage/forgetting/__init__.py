"""Cooling and erasing."""
