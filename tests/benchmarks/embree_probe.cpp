// Embree 4 behind a few C functions, so that embree.py can time it with no binding in the way.

#include <embree4/rtcore.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <numeric>
#include <thread>
#include <vector>

namespace {

const RTCDevice device = rtcNewDevice(nullptr);

// A packet is a square of pixels.
constexpr int PACKET_SIDE = 4;
constexpr int PACKET_RAYS = PACKET_SIDE * PACKET_SIDE;

// Calls `work` with every number below `count`. The threads take the numbers in chunks.
template <class Work>
void parallel_for(long count, long chunk, int thread_count, Work work) {
    std::atomic<long> next{0};
    auto take_chunks = [&] {
        for (long start = next.fetch_add(chunk); start < count; start = next.fetch_add(chunk)) {
            const long end = std::min(start + chunk, count);
            for (long number = start; number < end; number++) work(number);
        }
    };
    std::vector<std::thread> threads;
    for (int i = 0; i < thread_count; i++) threads.emplace_back(take_chunks);
    for (auto& thread : threads) thread.join();
}

}  // namespace

// The scene is watertight, as Sapwood's trees are. Embree's default quality is a binned SAH build.
extern "C" RTCScene build(const float* corners, long triangle_count) {
    const long corner_count = 3 * triangle_count;
    RTCGeometry mesh = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    void* vertices = rtcSetNewGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, 12, corner_count);
    std::memcpy(vertices, corners, 12 * corner_count);
    auto* indices = static_cast<unsigned*>(
        rtcSetNewGeometryBuffer(mesh, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, 12, triangle_count));
    std::iota(indices, indices + corner_count, 0u);
    rtcCommitGeometry(mesh);

    RTCScene scene = rtcNewScene(device);
    rtcSetSceneFlags(scene, RTC_SCENE_FLAG_ROBUST);
    rtcAttachGeometry(scene, mesh);
    rtcReleaseGeometry(mesh);
    rtcCommitScene(scene);
    return scene;
}

extern "C" void release(RTCScene scene) { rtcReleaseScene(scene); }

extern "C" void trace_singly(
    RTCScene scene, const float* origins, const float* directions, float* t, long count, int thread_count) {
    parallel_for(count, 1024, thread_count, [&](long number) {
        const float* o = origins + 3 * number;
        const float* d = directions + 3 * number;
        RTCRayHit query{{o[0], o[1], o[2], 0, d[0], d[1], d[2], 0, INFINITY, ~0u, 0, 0}, {}};
        rtcIntersect1(scene, &query);
        t[number] = query.ray.tfar;
    });
}

// The rays are a picture's, row by row. Pixels past the last whole packet are traced again by a packet that overlaps.
extern "C" void trace_packets(
    RTCScene scene, const float* origins, const float* directions, float* t, long width, long height,
    int thread_count) {
    const long across = (width + PACKET_SIDE - 1) / PACKET_SIDE;
    const long down = (height + PACKET_SIDE - 1) / PACKET_SIDE;
    parallel_for(across * down, 64, thread_count, [&](long packet) {
        const long left = std::min(packet % across * PACKET_SIDE, width - PACKET_SIDE);
        const long top = std::min(packet / across * PACKET_SIDE, height - PACKET_SIDE);
        auto pixel = [&](int lane) { return (top + lane / PACKET_SIDE) * width + left + lane % PACKET_SIDE; };

        RTCRayHit16 query;
        alignas(64) int valid[PACKET_RAYS];
        for (int lane = 0; lane < PACKET_RAYS; lane++) {
            const float* o = origins + 3 * pixel(lane);
            const float* d = directions + 3 * pixel(lane);
            valid[lane] = -1;
            query.ray.org_x[lane] = o[0];
            query.ray.org_y[lane] = o[1];
            query.ray.org_z[lane] = o[2];
            query.ray.dir_x[lane] = d[0];
            query.ray.dir_y[lane] = d[1];
            query.ray.dir_z[lane] = d[2];
            query.ray.tnear[lane] = 0;
            query.ray.tfar[lane] = INFINITY;
            query.ray.time[lane] = 0;
            query.ray.mask[lane] = ~0u;
            query.ray.flags[lane] = 0;
        }

        RTCIntersectArguments arguments;
        rtcInitIntersectArguments(&arguments);
        arguments.flags = RTC_RAY_QUERY_FLAG_COHERENT;
        rtcIntersect16(valid, scene, &query, &arguments);
        for (int lane = 0; lane < PACKET_RAYS; lane++) t[pixel(lane)] = query.ray.tfar[lane];
    });
}
