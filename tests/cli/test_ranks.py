"""TensorFlow allows more dimensions than NumPy does."""

import pytest


def programs(rank):
    deep, dims = f"tensor<{'1x' * rank}f32>", f"tensor<{rank}xi32>"
    shape = f'%s = "tf.Const"() {{value = dense<1> : {dims}}} : () -> {dims}'
    one = '%c = "tf.Const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>'
    for arguments, start in [
        (f"%a: {deep}", ""),
        ("", f'%a = "tf.Const"() {{value = dense<1.0> : {deep}}} : () -> {deep}'),
        ("", f'{shape}\n{one}\n%a = "tf.Reshape"(%c, %s) : (tensor<f32>, {dims}) -> {deep}'),
        ("", f'{shape}\n{one}\n%a = "tf.Fill"(%s, %c) : ({dims}, tensor<f32>) -> {deep}'),
    ]:
        yield f"""func.func @main({arguments}) -> {deep} {{
          {start}
          %0 = "tf.Neg"(%a) : ({deep}) -> {deep}
          %1 = "tf.Neg"(%0) : ({deep}) -> {deep}
          %2 = "tf.Sub"(%1, %a) : ({deep}, {deep}) -> {deep}
          return %2 : {deep}
        }}"""


@pytest.mark.parametrize("text", [*programs(33), *programs(70)], ids=range(8))
def test_they_are_optimized_and_proved_but_not_run(command, tmp_path, text):
    a, b = tmp_path / "a.mlir", tmp_path / "b.mlir"
    a.write_text(text)
    b.write_text(text.replace("tf.Sub", "tf.AddV2"))
    ran = command("run", a)
    assert ran.exit_code == 2 and ("dimension" in ran.stderr or "dense" in ran.stderr)
    optimized = command("opt", a, "--check")
    assert optimized.exit_code == 0 and "Neg" not in optimized.stdout
    assert command("equiv", a, b).stdout.startswith(("unknown", "different"))
