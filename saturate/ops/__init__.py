"""What each op is: signature, defaults, traits, effects, shape function and kernel."""
