"""Generated from protos/eshkol/v1 by `make stubs`."""
