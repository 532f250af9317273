"""Names of activations and losses, and the numbers by which the kernels know them."""

LINEAR, LOGISTIC, TANH, RELU, SOFTMAX, STEP = range(6)
HIDDEN_ACTIVATIONS = {"linear": LINEAR, "logistic": LOGISTIC, "tanh": TANH, "relu": RELU}
OUTPUT_ACTIVATIONS = HIDDEN_ACTIVATIONS | {"softmax": SOFTMAX, "step": STEP}

MANHATTAN, EUCLIDEAN = 1, 2  # the norms of radial units; 0 is a network without them
METRICS = {"manhattan": MANHATTAN, "euclidean": EUCLIDEAN}

SQUARED, CROSS_ENTROPY, HUBER = range(3)
LOSSES = {"squared": SQUARED, "cross-entropy": CROSS_ENTROPY, "huber": HUBER}
