"""A module for each runtime. They are imported only in the worker process."""
