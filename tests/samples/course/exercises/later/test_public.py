def test_echo(student):
    """Gives its argument back."""
    assert student.echo(1) == 1
