from grader.checks import mistake


@mistake("column_statistics")
def sample_variance(x):
    """This variance divides by n − 1. Batch normalisation divides by n."""
    mean = x.mean(axis=0)
    return mean, ((x - mean) ** 2).sum(axis=0) / (len(x) - 1)


@mistake("momentum_step")
def new_velocity(weights, velocity, gradient, learning_rate, momentum):
    """`velocity = ...` makes a new array, which the caller never sees. Use `velocity[:] = ...`."""
    velocity = momentum * velocity - learning_rate * gradient
    weights += velocity
