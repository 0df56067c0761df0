"""Lists and loops."""


def score(w, x):
    return sum(w[j] * x[j] for j in range(len(x)))


def predict(w, X):
    return [-1 if score(w, x) < 0 else 1 for x in X]


def zero_one_loss(w, X, y):
    return len([i for i in range(len(X)) if score(w, X[i]) * y[i] <= 0])


def fit(X, y, epochs, learning_rate=1.0):
    w = [0] * len(X[0])
    for _ in range(epochs):
        for i in range(len(X)):
            if score(w, X[i]) * y[i] <= 0:
                for j in range(len(w)):
                    w[j] += learning_rate * y[i] * X[i][j]
    return w
