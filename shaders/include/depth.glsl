// The depth convention. Every stage of every program that draws the scene goes through this file.
//
// Depth is reversed: 1 at the near plane and 0 at the far one, where floats are most precise. The depth buffer holds
// the same z / w on every driver, so biases and comparisons are written once. rendering/gpu/depth.py picks the route:
//
//   CLIP_CONTROL    The rasteriser takes z / w as it is.
//   neither         OpenGL maps -1..1 to 0..1, so z is stretched to match. That keeps 24 bits, in fixed point.
//   SHADER_DEPTH    24 bits are too few, so the fragment shader divides z by w itself. With DEPTH_PER_SAMPLE it runs
//                   for each sample, which keeps the anti-aliasing of the lines along which surfaces cross.
//
// A vertex shader calls `set_position` and never writes gl_Position. A fragment shader calls `write_depth` before any
// discard if it is depth tested, and reads `fragment_depth` and never gl_FragCoord.z.

#if DEPTH_PER_SAMPLE
#define DEPTH_BLOCK ClipDepth { sample vec2 zw; }
#else
#define DEPTH_BLOCK ClipDepth { vec2 zw; }
#endif

#ifdef VERTEX_SHADER
invariant gl_Position;  // peeling compares depths between programs
#if SHADER_DEPTH
out DEPTH_BLOCK depth_out;
#endif

void set_position(vec4 clip) {
#if SHADER_DEPTH
    depth_out.zw = clip.zw;
#endif
#if !CLIP_CONTROL
    clip.z = 2.0 * clip.z - clip.w;
#endif
    gl_Position = clip;
}
#endif

#ifdef GEOMETRY_SHADER
#if SHADER_DEPTH
in DEPTH_BLOCK depth_in[];
out DEPTH_BLOCK depth_out;
#endif

void copy_position(int corner) {
#if SHADER_DEPTH
    depth_out.zw = depth_in[corner].zw;
#endif
    gl_Position = gl_in[corner].gl_Position;
}
#endif

#ifdef FRAGMENT_SHADER
#if SHADER_DEPTH
in DEPTH_BLOCK depth_in;
uniform vec2 u_polygon_offset;  // OpenGL's own does not apply to a depth that the shader writes

float fragment_depth() {
    return depth_in.zw.x / depth_in.zw.y;
}

void write_depth() {
    const float FLOAT_STEP = 1.0 / 8388608.0;
    float depth = fragment_depth();
    float slope = max(abs(dFdx(depth)), abs(dFdy(depth)));
    gl_FragDepth = depth + u_polygon_offset.x * slope + u_polygon_offset.y * FLOAT_STEP * depth;
}
#else
float fragment_depth() {
    return gl_FragCoord.z;
}

void write_depth() {}  // leaving gl_FragDepth alone keeps the early depth test
#endif
#endif
