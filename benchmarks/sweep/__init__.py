"""Every public function and command, on many sizes and kinds of input, beside its peer or floor."""
