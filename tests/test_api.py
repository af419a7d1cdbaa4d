import json

import pytest

import saturate
from saturate.errors import SaturateError
from tests.sketches import function, graph, names

TEXT = graph("%x", "%a, %c0 = Neg(%x); %b, %c1 = Identity(%a); fetch %b")


@pytest.mark.parametrize("name", saturate.__all__)
def test_every_export_is_there(name):
    assert getattr(saturate, name)


def test_a_program_is_text_a_path_or_a_module(tmp_path):
    path = tmp_path / "program.mlir"
    path.write_text(TEXT)
    programs = TEXT, path, str(path), saturate.parse(TEXT)
    assert [names(saturate.optimize(each).module) for each in programs] == [["Neg"]] * 4


def test_nothing_changes_the_module_that_it_is_given():
    module = saturate.parse(TEXT)
    text = str(module)
    result = saturate.optimize(module, form="per-op")
    output = str(result.module)
    assert saturate.equivalent(module, result.module).status == "equivalent"
    saturate.run_pipeline(module, "canonicalize")
    assert (str(module), str(result.module)) == (text, output)


def test_output_trace_and_stats(tmp_path):
    result = saturate.optimize(TEXT, output=tmp_path / "out.mlir", trace=True)
    assert str(saturate.load(tmp_path / "out.mlir")) == str(result.module)
    assert ("remove_identity", 4) in [(rewrite.rule, rewrite.line) for rewrite in result.trace]
    assert json.loads(json.dumps(result.stats.to_json()))["islands_before"] == 2


def test_assumptions_are_needed_and_reported():
    text = function("%f", "%f1 = Sub(%f, %f); return %f1")
    assert names(saturate.optimize(text).module) == ["Sub"]
    result = saturate.optimize(text, assume="fast_math")
    assert names(result.module) == ["Const"]
    assert "no_nan" in result.stats.assumptions


def test_run():
    assert saturate.run(TEXT, [3]).results[0] == -3


@pytest.mark.parametrize(
    "options", [{"form": "round"}, {"target": "tflite"}, {"node_limit": -1}, {"rules": "none"}]
)
def test_bad_options_are_named(options):
    (value,) = options.values()
    with pytest.raises(SaturateError, match=str(value)):
        saturate.optimize(TEXT, **options)


def test_errors_name_the_path_and_the_line():
    with pytest.raises(SaturateError, match=r"mine\.mlir:2:"):
        saturate.parse("\n%", "mine.mlir")
