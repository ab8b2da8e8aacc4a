"""The methods. Each key of `config.methods.METHODS` names a module that defines `fit` and is imported on first use."""
