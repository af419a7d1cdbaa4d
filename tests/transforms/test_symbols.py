from saturate.ir.reader import parse_module
from saturate.ops.table import BUILTIN
from saturate.transforms.symbols import FunctionInfo, function_infos, remove_unused_functions

PROGRAM = """
module attributes {x.start = @of_module} {
  "tf_saved_model.session_initializer"() {initializers = [@of_other_op]} : () -> ()
  func.func @main() attributes {tf.gradient = @of_function} {
    func.call @twice() : () -> ()
    func.call @twice() : () -> ()
    "x.y"() {a = {b = #tf_type.func<@nested, {}>}, c = "@only_in_a_string"} : () -> ()
    return
  }
  func.func @public() { return }
  func.func private @twice() { "tf.NoOp"() : () -> () return }
  func.func private @of_module()
  func.func private @of_other_op()
  func.func private @of_function()
  func.func private @nested() { func.call @indirectly() : () -> () return }
  func.func private @indirectly()
  func.func private @only_in_a_string()
  func.func private @ping() { func.call @pong() : () -> () return }
  func.func private @pong() { func.call @ping() : () -> () return }
}"""


def test_only_private_functions_that_nothing_leads_to_are_removed():
    module = parse_module(PROGRAM)
    before = set(module.functions)
    assert remove_unused_functions(module)
    assert before - set(module.functions) == {"only_in_a_string", "ping", "pong"}
    assert not remove_unused_functions(module)


def test_what_guards_see_of_functions():
    infos = function_infos(parse_module(PROGRAM), BUILTIN)
    assert infos["twice"] == FunctionInfo(size=1, uses=2, is_private=True, can_inline=True)
    assert [name for name, info in infos.items() if info.can_inline] == ["twice", "nested"]
