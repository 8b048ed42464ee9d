"""What is learned beside a model, whatever its learner: importances, intervals, and signs of a flattering score."""
