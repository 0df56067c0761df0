"""Connections to learning management systems: gradebook files and grade passback."""
