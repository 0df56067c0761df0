"""Keeping in step with the tied course of an LMS: members come here, and grades go there."""
