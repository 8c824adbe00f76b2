# The parts that read C.
