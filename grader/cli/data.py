import os

import click


@click.command()
def data() -> None:
    """Download CIFAR-10 (170 MB) into your cache, unless it is there."""
    from grader.datasets import cifar

    try:
        cifar.load()
    except cifar.MissingData:
        if os.environ.get("GRADER_CIFAR10"):
            raise
        cifar.download()
        cifar.load()
    click.echo(f"CIFAR-10 (Alex Krizhevsky, 2009) is ready in {cifar.folder()}")
