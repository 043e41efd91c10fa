// Depth peeling from far to near. Depth is reversed, so nearer is greater.
//
// Faces in one plane get slightly different depths, so a layer is everything within a tolerance of its farthest
// fragment. Drawing it in one pass blends such faces in file order.

uniform sampler2D u_previous_layer;  // at first, the opaque scene
uniform sampler2D u_this_layer;
uniform vec3 u_previous_tolerance, u_this_tolerance;  // per unit of slope, per unit of depth, and fixed

bool nearer_than(sampler2D layer, vec3 tolerance) {
    float depth = fragment_depth();
    return depth > texelFetch(layer, ivec2(gl_FragCoord.xy), 0).r + dot(tolerance, vec3(fwidth(depth), depth, 1.0));
}

bool still_to_draw() {
    return nearer_than(u_previous_layer, u_previous_tolerance);
}

bool in_this_layer() {
    bool beyond = nearer_than(u_this_layer, u_this_tolerance);
    return still_to_draw() && !beyond;
}
