"""Random programs print what a model of the language says. TAL_SEEDS=100:150 runs other seeds."""

import os
from random import Random

import pytest

from model_arithmetic import Arithmetic
from model_groups import Groups
from model_layouts import Layouts
from model_program import Program

DIALECTS = ["tal", "ptal", "eptal"]
BUILDS = [("gcc", "-O0"), ("clang", "-O2"), ("clang", "-O0"), ("gcc", "-O2")]
SEEDS = range(*map(int, os.environ.get("TAL_SEEDS", "0:12").split(":")))


def random_program(seed):
    random, program = Random(seed), Program(DIALECTS[seed % len(DIALECTS)])
    arithmetic, layouts = Arithmetic(program, random), Layouts(program, random)
    for traps in (True, program.dialect == "tal"):
        arithmetic.procedure(40, traps)
    for _ in range(3):
        layouts.procedure(6)
    Groups(program, random).procedure(24)
    return program


# Twelve seeds in a row meet each dialect with each build.
@pytest.mark.parametrize("seed", SEEDS)
def test_program_agrees_with_model(folder, seed):
    program, (compiler, level) = random_program(seed), BUILDS[seed % len(BUILDS)]
    folder.use(compiler)
    folder.write("main.tal", program.text())
    folder.tal("--dialect", program.dialect, level, "main.tal")
    lines = folder.run("./a.out").stdout.splitlines()
    for line, (expected, statement) in zip(lines, program.expected):
        assert line == expected, statement
    assert len(lines) == len(program.expected)
