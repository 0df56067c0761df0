"""Any LMS that has LTI 1.3. An LMS is a "platform" there, and numgrade a "tool"."""
