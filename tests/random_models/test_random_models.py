"""What we write does the same in TensorFlow. benchmarks/generated.py is the long form."""

import pytest

from tests.random_models.trial import KINDS, Recipe, trial

pytestmark = pytest.mark.usefixtures("tensorflow_installed")

RECIPES = [recipe for recipe in map(Recipe.of, range(24)) if recipe.ops < 150]


def test_the_slice_has_every_kind():
    assert {recipe.kind for recipe in RECIPES} == set(KINDS)


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: f"{recipe.seed}-{recipe.kind}")
def test_the_output_does_the_same(recipe):
    report = trial(recipe)
    assert (report.fault, report.obstacle) == (None, None)


def test_a_wrong_rule_is_found(tmp_path):
    rules = tmp_path / "wrong.rules"
    rules.write_text("rule no_tanh: tf.Tanh(x) => x")
    assert "in A and" in trial(RECIPES[0]._replace(rules=("default", str(rules)))).fault


DELICATE = {
    "a While gets other variables": 844,
    "a list's shape is a constant outside its loop": 1740,
    "a cond is nested in one on its predicate": 1964,
}


@pytest.mark.parametrize("name", DELICATE)
def test_a_delicate_program(name):
    assert trial(Recipe.of(DELICATE[name])).fault is None
