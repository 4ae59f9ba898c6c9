// The peers in CUDA C. Each measure does the work of its namesake in benches/src/bin/ours.
// It uses no managed memory.

#include "sample.cuh"

constexpr size_t SMALL = 1024, LARGE = size_t(1) << 28;
constexpr int LAUNCHES = 10000, BATCH = 10, TILE = 16;

__global__ void accumulate(const unsigned *a, const unsigned *b, unsigned *total) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    total[i] += a[i] + b[i];
}

__global__ void through(const unsigned *a, unsigned *temporary, unsigned *total) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, value = 3 * a[i];
    temporary[i] = value;
    total[i] += value;
}

struct Small {
    Array<unsigned> a{SMALL, All<unsigned>{1}}, b{SMALL, All<unsigned>{2}}, total{SMALL, All<unsigned>{0}};

    void launch() { accumulate<<<4, 256, 0, stream()>>>(a.data, b.data, total.data); }

    template <typename Step> Samples measure(int steps, int each, Step step) {
        Samples samples = sample(steps, step);
        total.verify(All<unsigned>{unsigned(3 * RUNS * steps * each)});
        return samples;
    }
};

Samples launch() {
    Small arrays;
    return arrays.measure(LAUNCHES, 1, [&] { arrays.launch(); });
}

Samples launch_and_wait() {
    Small arrays;
    return arrays.measure(LAUNCHES / 5, 1, [&] { arrays.launch(), finish(); });
}

Samples temporary() {
    Small arrays;
    cudaMemPool_t pool;
    unsigned long long keep = ~0ull;
    CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
    CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
    return arrays.measure(LAUNCHES, 1, [&] {
        unsigned *memory;
        CHECK(cudaMallocAsync(&memory, 4 * SMALL, stream()));
        through<<<4, 256, 0, stream()>>>(arrays.a.data, memory, arrays.total.data);
        CHECK(cudaFreeAsync(memory, stream()));
    });
}

Samples replay() {
    Small arrays;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    CHECK(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 100; i++) arrays.launch();
    CHECK(cudaStreamEndCapture(stream(), &graph));
    CHECK(cudaGraphInstantiate(&ready, graph));
    return arrays.measure(200, 100, [&] { CHECK(cudaGraphLaunch(ready, stream())); });
}

template <bool INWARDS, bool PINNED> Samples transfer() {
    std::vector<unsigned> ordinary(PINNED ? 0 : LARGE);
    unsigned *host = ordinary.data();
    if (PINNED) CHECK(cudaMallocHost(&host, 4 * LARGE));
    for (size_t i = 0; i < LARGE; i++) host[i] = INWARDS ? noise(i) : 1;
    Array<unsigned> device = INWARDS ? Array<unsigned>(LARGE, All<unsigned>{1}) : Array<unsigned>(LARGE, Noise{});
    unsigned *from = INWARDS ? host : device.data, *to = INWARDS ? device.data : host;
    auto kind = INWARDS ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    Samples samples = sample(1, [&] { CHECK(cudaMemcpyAsync(to, from, 4 * LARGE, kind, stream())); });
    device.verify([&](size_t i) { return host[i]; });
    if (PINNED) CHECK(cudaFreeHost(host));
    return samples;
}

__global__ void scale_and_add(float scalar, const float4 *__restrict__ b, const float4 *__restrict__ c,
                              float4 *__restrict__ a) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 x = b[i], y = c[i];
    a[i] = {x.x + scalar * y.x, x.y + scalar * y.y, x.z + scalar * y.z, x.w + scalar * y.w};
}

Samples triad() {
    Array<float> a(LARGE, All<float>{-1}), b(LARGE, Entry{0}), c(LARGE, Entry{1});
    Samples samples = sample(BATCH, [&] {
        scale_and_add<<<LARGE / 1024, 256, 0, stream()>>>(3, (float4 *)b.data, (float4 *)c.data, (float4 *)a.data);
    });
    a.verify([](size_t i) { return Entry{0}(i) + 3 * Entry{1}(i); });
    return samples;
}

__global__ void multiply(int n, const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c) {
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    int y = threadIdx.y, x = threadIdx.x, row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

Samples product() {
    constexpr size_t N = 4096;
    Array<float> a(N * N, Entry{0}), b(N * N, Entry{1}), c(N * N, All<float>{-1});
    dim3 groups(N / TILE, N / TILE), group(TILE, TILE);
    Samples samples = sample(BATCH, [&] { multiply<<<groups, group, 0, stream()>>>(N, a.data, b.data, c.data); });
    verify_product(c, a, b, N);
    return samples;
}

__global__ void relax(int n, const float *__restrict__ old, float *__restrict__ next) {
    int y = 1 + blockIdx.y * blockDim.y + threadIdx.y, x = 1 + blockIdx.x * blockDim.x + threadIdx.x, i = y * n + x;
    if (y < n - 1 && x < n - 1) next[i] = 0.125f * (old[i - n] + old[i + n] + old[i - 1] + old[i + 1]) + 0.5f * old[i];
}

Samples stencil() {
    constexpr size_t N = 8192;
    Array<float> old(N * N, Entry{0}), next(N * N, All<float>{0});
    Samples samples = sample(BATCH, [&] { relax<<<dim3(N / 32, N / 8), dim3(32, 8), 0, stream()>>>(N, old.data, next.data); });
    next.verify([at = Entry{0}](size_t i) {
        bool is_inside = i / N - 1 < N - 2 && i % N - 1 < N - 2;
        return is_inside ? 0.125f * (at(i - N) + at(i + N) + at(i - 1) + at(i + 1)) + 0.5f * at(i) : 0;
    });
    return samples;
}

template <typename T, int FUNCTION> __host__ __device__ T series(T x) {
    T sum = 0;
    for (int term = 0; term < 256; term++, x += T(0.03125)) sum += FUNCTION == 0 ? exp(x) : FUNCTION == 1 ? sin(x) : log(x);
    return sum;
}

template <typename T, int FUNCTION> __global__ void add_up(const T *__restrict__ firsts, T *__restrict__ sums) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    sums[i] = series<T, FUNCTION>(firsts[i]);
}

struct First {
    __host__ __device__ double operator()(size_t i) const { return (1 + (noise(i) >> 22)) / 256.0; }
};

template <typename T, int FUNCTION> Samples total() {
    constexpr size_t LEN = 1 << 21;
    Array<T> firsts(LEN, First{}), sums(LEN, All<T>{0});
    Samples samples = sample(BATCH, [&] { add_up<T, FUNCTION><<<LEN / 256, 256, 0, stream()>>>(firsts.data, sums.data); });
    std::vector<T> got = sums.read();
    for (size_t i = 0; i < LEN; i += 1021) {
        double expected = series<double, FUNCTION>(First{}(i));
        require(fabs(got[i] - expected) <= 1e-4 * fmax(fabs(expected), 10.0), "the result is right");
    }
    return samples;
}

int main(int count, char **arguments) {
    const Measures measures = {
        {"launch", launch}, {"launch_and_wait", launch_and_wait}, {"temporary", temporary}, {"replay", replay},
        {"upload", transfer<true, false>}, {"download", transfer<false, false>},
        {"migrate_in", transfer<true, true>}, {"migrate_out", transfer<false, true>},
        {"triad", triad}, {"product", product}, {"stencil", stencil},
        {"exp", total<float, 0>}, {"sin", total<float, 1>}, {"ln", total<float, 2>},
        {"exp_f64", total<double, 0>}, {"sin_f64", total<double, 1>}, {"ln_f64", total<double, 2>},
    };
    serve(measures, count, arguments);
}
