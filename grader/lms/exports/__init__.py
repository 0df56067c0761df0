"""Files that an LMS or a CI service imports, one module a platform."""
