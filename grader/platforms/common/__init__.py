"""What several platforms share: gradebook files, pulling, pushing, and matching people."""
