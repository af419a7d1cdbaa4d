func.func @classify(%x: tensor<?x8xf32>, %w1: tensor<8x16xf32>, %b1: tensor<16xf32>,
                    %w2: tensor<16x3xf32>, %b2: tensor<3xf32>) -> tensor<?x3xf32> {
  %hidden = "layers.Dense"(%x, %w1, %b1) {relu = true}
    : (tensor<?x8xf32>, tensor<8x16xf32>, tensor<16xf32>) -> tensor<?x16xf32>
  %logits = "layers.Dense"(%hidden, %w2, %b2)
    : (tensor<?x16xf32>, tensor<16x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
  %scores = "tf.Softmax"(%logits) : (tensor<?x3xf32>) -> tensor<?x3xf32>
  return %scores : tensor<?x3xf32>
}
