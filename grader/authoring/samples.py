"""The demo's class, made from the course's references and known mistakes."""

import tomllib
from pathlib import Path

import msgspec

from grader.course import Course, read_source
from grader.course.mistakes import read_variants, replace_definition
from grader.files import write_whole


class _Sample(msgspec.Struct, forbid_unknown_fields=True):
    mistakes: dict[str, str] = {}
    """By exercise: the function in its `mistakes.py` to hand in."""
    functions: dict[str, dict[str, str]] = {}
    """By exercise and function: code to put in the reference's place."""
    untouched: list[str] = []


class _Demo(msgspec.Struct, forbid_unknown_fields=True):
    exercises: list[str]
    samples: dict[str, _Sample]


def write_sample_class(course: Course, folder: Path) -> list[str]:
    """Returns the exercises that the class has handed in."""
    demo = msgspec.convert(tomllib.loads(read_source(course.root / "solutions/demo.toml")), _Demo)
    for exercise in course.select(demo.exercises):
        variants = {variant.name: variant.source for variant in read_variants(exercise)}
        name = exercise.name
        for student, sample in demo.samples.items():
            source = read_source(exercise.stub if name in sample.untouched else exercise.reference)
            if name in sample.mistakes:
                source = variants[sample.mistakes[name]]
            for function, code in sample.functions.get(name, {}).items():
                source = replace_definition(source, function, code)
            write_whole(folder / student / f"{name}.py", source)
    return demo.exercises
