// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-canonicalize-compile-and-replicate-attributes | FileCheck %s

// CHECK-LABEL: @respelled
// CHECK-NEXT: "tf.A"() {_replication_info = "c", _xla_compile_device_type = "TPU"}
// CHECK-NEXT: "tf.B"() {_xla_compile_device_type = "GPU", device = "/job:w/gpu:1"}
// CHECK-NEXT: "tf.C"() {_xla_compile_device_type = ""}
// CHECK-NEXT: "tf.D"() :
// CHECK-NEXT: "tf.E"() {_xla_compile_device_type = "GPU", device = "/device:CPU:0"}
func.func @respelled() {
  "tf.A"() {_tpu_replicate = "c", _XlaMustCompile = true} : () -> ()
  "tf.B"() {_XlaMustCompile = true, device = "/job:w/gpu:1"} : () -> ()
  "tf.C"() {_XlaMustCompile = true} : () -> ()
  "tf.D"() {_XlaMustCompile = false} : () -> ()
  "tf.E"() {_XlaMustCompile = true, _xla_compile_device_type = "GPU", device = "/device:CPU:0"} : () -> ()
  return
}

// -----

func.func @not_a_device() {
  "tf.A"() {_XlaMustCompile = true, device = "here"} : () -> ()
  // expected-error@above {{'device' has invalid value}}
  return
}
