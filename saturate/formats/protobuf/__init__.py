"""TensorFlow's protocol buffers, converted to and from modules.

Only this package imports TensorFlow, and only for its messages and its registry of ops. Its MLIR
importer is not used: it loses names and gives no reason when it fails, and there is no exporter.
"""

from saturate.errors import SaturateError

try:
    import tensorflow  # noqa: F401
except ImportError as error:
    raise SaturateError(
        f"GraphDefs and SavedModels need TensorFlow ({error})\n"
        "  help: pip install 'tf-saturate[tf]'"
    ) from None
