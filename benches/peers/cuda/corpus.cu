// The peers of matmul, nbody and queens in benches/src/bin/corpus: unchecked, with `int` indices.
// It prints the same lines, for the programs that it is given or for all. It uses no managed memory.

#include <algorithm>
#include <cmath>
#include <string>

#include "sample.cuh"

template <typename Launch> void report(const char *name, Launch launch) {
    Samples samples = sample(4, launch);
    std::sort(samples.begin(), samples.end());
    std::printf("%s\t%.5f\n", name, 1e3 * samples[samples.size() / 2]);
}

__global__ void product(int n, const float *a, const float *b, float *c) {
    int y = blockIdx.y * blockDim.y + threadIdx.y, x = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
}

void matmul() {
    constexpr int N = 4096;
    Entry left{0}, right{N * N};
    Array<float> a(N * N, left), b(N * N, right), c(N * N, All<float>{0});
    report("matmul/product", [&] {
        product<<<dim3(N / 16, N / 16), dim3(16, 16), 0, stream()>>>(N, a.data, b.data, c.data);
    });
    auto values = c.read();
    for (int i = 0; i < N * N; i += 16411) {
        float sum = 0;
        for (int k = 0; k < N; k++) sum += left(i / N * N + k) * right(k * N + i % N);
        require(values[i] == sum, "the product is right");
    }
}

constexpr int BODIES = 1 << 17;
constexpr float SOFTENING = 0.01f;

__global__ void accelerate(int n, const float4 *bodies, float4 *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 own = bodies[i];
    float x = 0, y = 0, z = 0;
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
        float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + SOFTENING);
        float pull = other.w * inverse * inverse * inverse;
        x += dx * pull;
        y += dy * pull;
        z += dz * pull;
    }
    out[i] = make_float4(x, y, z, 0);
}

struct Body {
    __device__ static float uniform(size_t i) { return float(noise(i) >> 8) / (1 << 24); }
    __device__ float4 operator()(size_t i) const {
        return {uniform(4 * i), uniform(4 * i + 1), uniform(4 * i + 2), uniform(4 * i + 3) / BODIES};
    }
};

void nbody() {
    Array<float4> bodies(BODIES, Body{}), out(BODIES, All<float4>{});
    report("nbody/accelerate",
           [&] { accelerate<<<BODIES / 256, 256, 0, stream()>>>(BODIES, bodies.data, out.data); });
    auto all = bodies.read(), values = out.read();
    for (int i = 0; i < BODIES; i += 1021) {
        double x = 0, y = 0, z = 0;
        for (float4 other : all) {
            double dx = other.x - all[i].x, dy = other.y - all[i].y, dz = other.z - all[i].z;
            double squared = dx * dx + dy * dy + dz * dz + SOFTENING;
            double pull = other.w / (squared * std::sqrt(squared));
            x += dx * pull, y += dy * pull, z += dz * pull;
        }
        require(std::hypot(values[i].x - x, values[i].y - y, values[i].z - z) < 2e-3, "the pull is right");
    }
}

constexpr int DEPTH = 16, STEPS = 1 << 25;

struct Board {
    unsigned columns, left, right;
};

__global__ void search(int len, unsigned all, const Board *starts, unsigned *counts) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= len) return;
    unsigned columns[DEPTH], left[DEPTH], right[DEPTH], untried[DEPTH], found = 0;
    columns[0] = starts[i].columns;
    left[0] = starts[i].left;
    right[0] = starts[i].right;
    untried[0] = all & ~(columns[0] | left[0] | right[0]);
    int depth = 0;
    for (int step = 0; step < STEPS; step++) {
        if (untried[depth] == 0) {
            if (depth == 0) break;
            depth--;
            continue;
        }
        unsigned queen = untried[depth] & -untried[depth];
        untried[depth] ^= queen;
        if ((columns[depth] | queen) == all) {
            found++;
            continue;
        }
        columns[depth + 1] = columns[depth] | queen;
        left[depth + 1] = (left[depth] | queen) << 1;
        right[depth + 1] = (right[depth] | queen) >> 1;
        depth++;
        untried[depth] = all & ~(columns[depth] | left[depth] | right[depth]);
    }
    counts[i] = found;
}

void queens() {
    constexpr unsigned ALL = (1 << 15) - 1, FILLED = 5, SOLUTIONS = 2279184;
    std::vector<Board> boards{{0, 0, 0}};
    for (unsigned row = 0; row < FILLED; row++) {
        std::vector<Board> next;
        for (auto [columns, left, right] : boards)
            for (unsigned queen = 1; queen < ALL; queen <<= 1)
                if (!((columns | left | right) & queen))
                    next.push_back({columns | queen, (left | queen) << 1, (right | queen) >> 1});
        boards = next;
    }
    int len = boards.size();
    Array<Board> starts(len, All<Board>{});
    Array<unsigned> counts(len, All<unsigned>{0});
    CHECK(cudaMemcpyAsync(starts.data, boards.data(), len * sizeof(Board), cudaMemcpyHostToDevice, stream()));
    report("queens/search",
           [&] { search<<<(len + 127) / 128, 128, 0, stream()>>>(len, ALL, starts.data, counts.data); });
    unsigned total = 0;
    for (unsigned count : counts.read()) total += count;
    require(total == SOLUTIONS, "the count is right");
}

int main(int argc, char **argv) {
    auto wanted = [&](std::string name) { return argc == 1 || std::count(argv + 1, argv + argc, name); };
    if (wanted("matmul")) matmul();
    if (wanted("nbody")) nbody();
    if (wanted("queens")) queens();
}
