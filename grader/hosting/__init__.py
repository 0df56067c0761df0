"""Packages for hosted autograders and CI services, and what runs inside them."""
