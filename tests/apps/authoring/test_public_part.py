import ast

from grader.apps.authoring.public_part import public_part

MIXED = """\
try: import zebra
except ImportError: pass
SHARED = 1
WORD = "quokka"
def shout(): return WORD.upper()
class Tests(TestCase):
    def setUp(self):
        self.other = "zebra"
    def test_public(self):
        assert f(SHARED)
    # The answer is 42.
    @visibility("hidden")
    def test_hidden(self):
        assert f(SHARED, shout(), self.other) == 42
"""
PUBLIC = """\
try: import zebra
except ImportError: pass
SHARED = 1
class Tests(TestCase):
    def setUp(self):
        pass
    def test_public(self):
        assert f(SHARED)
"""


def test_what_only_hidden_tests_use_goes_with_them():
    assert public_part(MIXED, [ast.parse(MIXED).body[-1].body[-1]]) == PUBLIC
