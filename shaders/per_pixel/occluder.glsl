// The depth at which to write an occluder. It stands a little back, so that rounding never makes it hide too much.

float occluder_depth(float depth) {
    return max(depth * (1.0 - RELATIVE_MARGIN) - ABSOLUTE_MARGIN, 0.0);
}
