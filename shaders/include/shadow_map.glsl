// Reads the atlas of shadow maps, with soft edges after Fernando, "Percentage-Closer Soft Shadows" (2005).
//
// A texel holds the nearness of the nearest opaque surface in red, that of the nearest translucent one in green, and
// in alpha the share of light that gets through all the translucent ones. Nearness falls linearly with depth, from 1
// at the light to 0 at the end of the map, which is also its value where there is no surface.

uniform sampler2D u_shadow_atlas;

// Three vectors for each cell of the atlas. viewer/rendering/shadows/light_views.py fills them.
//   0: where the light's camera is, and the depth of the map
//   1: the direction of parallel light, and half the width of its map; or zeros, for the six faces round a point
//   2: the cell's corner and side in texels, and the softness: how fast a penumbra widens with distance
uniform vec4 u_shadow_cells[3 * SHADOW_CELLS];

// What lies between a point and a light, in the terms of one square map.
struct ShadowQuery {
    vec2 texel;
    vec4 bounds;  // the first and the last texel of the map
    float nearness;
    vec2 slope;  // how the nearness of the receiving surface changes from texel to texel
    float texel_nearness;  // the width of a texel, in units of nearness
    float softness;
};

// Right, up and forward, as `Camera.axes` makes them.
mat3 light_axes(vec3 forward) {
    vec3 right = normalize(cross(forward, abs(forward.y) > 0.99 ? vec3(0.0, 0.0, 1.0) : vec3(0.0, 1.0, 0.0)));
    return mat3(right, cross(right, forward), forward);
}

// The taps lie on a spiral that fills the unit disc evenly (Vogel's). Each is turned from the last by the golden angle.
const float GOLDEN_ANGLE = 2.3999632;
const mat2 NEXT_TAP = mat2(cos(GOLDEN_ANGLE), sin(GOLDEN_ANGLE), -sin(GOLDEN_ANGLE), cos(GOLDEN_ANGLE));

float spiral_radius(int tap, int taps) {
    return sqrt((float(tap) + 0.5) / float(taps));
}

// The share of light that is blocked so many texels away, and by how much the blocker is nearer than the receiver.
vec2 blocker_at(ShadowQuery query, vec2 direction, float texels) {
    vec2 texel = clamp(floor(query.texel + direction * texels), query.bounds.xy, query.bounds.zw);
    vec4 stored = texelFetch(u_shadow_atlas, ivec2(texel), 0);
    // The receiver's own plane must not count as a blocker. The margin grows outwards, since surfaces curve.
    float on_plane = query.nearness + dot(query.slope, texel + 0.5 - query.texel);
    float margin = query.texel_nearness * (0.5 + 0.3 * texels) + 2.0 / 65535.0;
    float receiver = max(max(on_plane, query.nearness) + margin, 0.0);
    if (stored.r > receiver) return vec2(1.0, stored.r - query.nearness);
    if (stored.g > receiver) return vec2(1.0 - stored.a, stored.g - query.nearness);
    return vec2(0.0);
}

float soft_visibility(ShadowQuery query) {
    const int SEARCH_TAPS = 24;
    const int FILTER_TAPS = 48;
    const float NARROWEST = 1.5;  // in texels
    const float WIDEST = 0.025;  // as a share of the map
    float side = query.bounds.z - query.bounds.x;
    float widest = max(min(query.softness / query.texel_nearness, WIDEST * side), NARROWEST);
    // Each pixel turns the spiral, which trades bands for fine grain.
    float turn = 6.2831853 * fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715))));
    vec2 first_direction = vec2(cos(turn), sin(turn));

    // First find how far away the blockers are. The taps crowd the middle, so that a thin one is not missed.
    float blocked = 0.0;
    float gap = 0.0;
    vec2 direction = first_direction;
    // This is always SEARCH_TAPS. With a constant count llvmpipe would unroll the loop, and then run all of it even in
    // a branch that no fragment takes.
    int search_taps = query.texel_nearness > 0.0 ? SEARCH_TAPS : 0;
    for (int tap = 0; tap < search_taps; tap++) {
        float share = spiral_radius(tap, SEARCH_TAPS);
        vec2 blocker = blocker_at(query, direction, share * share * share * widest);
        direction = NEXT_TAP * direction;
        blocked += blocker.x;
        gap += blocker.x * blocker.y;
    }
    if (blocked == 0.0) return 1.0;

    // The farther they are, the wider the penumbra.
    float radius = clamp(query.softness * gap / blocked / query.texel_nearness, NARROWEST, widest);
    blocked = 0.0;
    direction = first_direction;
    for (int tap = 0; tap < FILTER_TAPS; tap++) {
        blocked += blocker_at(query, direction, spiral_radius(tap, FILTER_TAPS) * radius).x;
        direction = NEXT_TAP * direction;
    }
    return 1.0 - blocked / float(FILTER_TAPS);
}

// Whether a point is well within a map of parallel light.
bool map_covers(int cell, vec3 point) {
    vec4 beam = u_shadow_cells[3 * cell + 1];
    vec3 local = (point - u_shadow_cells[3 * cell].xyz) * light_axes(beam.xyz);
    return max(abs(local.x), abs(local.y)) < 0.97 * beam.w;
}

// The share of a light that reaches a point on a face. Of two cells, the first is finer and the second holds everything.
float light_visibility(ivec2 cells, vec3 point, vec3 face_normal) {
    int cell = cells.x != cells.y && map_covers(cells.x, point) ? cells.x : cells.y;
    vec4 origin = u_shadow_cells[3 * cell];
    vec4 beam = u_shadow_cells[3 * cell + 1];
    vec4 place = u_shadow_cells[3 * cell + 2];
    vec3 offset = point - origin.xyz;
    bool parallel = beam.w > 0.0;

    vec3 forward = beam.xyz;
    vec2 corner = place.xy;
    float side = place.z;
    if (!parallel) {
        // The faces lie in three columns, one for each axis, with the negative directions in the second row.
        vec3 size = abs(offset);
        int axis = size.x >= max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
        bool negative = offset[axis] < 0.0;
        forward = vec3(equal(ivec3(axis), ivec3(0, 1, 2))) * (negative ? -1.0 : 1.0);
        side = floor(side / 3.0);
        corner += side * vec2(axis, negative);
    }
    mat3 axes = light_axes(forward);
    vec3 local = offset * axes;
    vec3 normal = face_normal * axes;
    vec3 ray = parallel ? vec3(0.0, 0.0, 1.0) : local / max(local.z, 1e-30);
    if (dot(normal, ray) > 0.0) normal = -normal;

    // Lifting the point off its face by a texel or so keeps a curved surface from shadowing itself.
    float texel_width = 2.0 * (parallel ? beam.w : CUBE_FACE_SLOPE * local.z) / side;
    local += 1.5 * texel_width * normal;
    float half_width = parallel ? beam.w : CUBE_FACE_SLOPE * max(local.z, 1e-30);

    ShadowQuery query;
    query.texel = corner + side * (0.5 + 0.5 * local.xy / half_width);
    query.bounds = vec4(corner, corner + side - 1.0);
    query.nearness = 1.0 - local.z / origin.w;
    query.texel_nearness = max(texel_width / origin.w, 1e-12);
    query.slope = query.texel_nearness * normal.xy / min(dot(normal, ray), -0.1);
    query.softness = place.w;
    return soft_visibility(query);
}
