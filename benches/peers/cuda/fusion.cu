// The peers of benches/src/bin/ours/chains.rs and of the example `cg`. It uses no managed memory.

#include <cmath>
#include <cub/cub.cuh>
#include <fstream>
#include <thrust/iterator/transform_iterator.h>

#include "sample.cuh"

constexpr size_t LARGE = size_t(1) << 26;
constexpr int STEPS = 10, BLOCK = 256;

struct Scale {
    __host__ __device__ float operator()(float x) const { return x * 2; }
};

struct Shift {
    __host__ __device__ float operator()(float x) const { return x + 1; }
};

struct Square {
    __host__ __device__ float operator()(float x) const { return x * x; }
};

struct Cap {
    __host__ __device__ float operator()(float x) const { return fminf(x, 100); }
};

struct Both {
    __host__ __device__ float operator()(float x) const { return Shift{}(Scale{}(x)); }
};

struct AllFour {
    __host__ __device__ float operator()(float x) const { return Cap{}(Square{}(Both{}(x))); }
};

template <typename F> __global__ void map_kernel(const float4 *__restrict__ x, float4 *__restrict__ y, F f) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 own = x[i];
    y[i] = make_float4(f(own.x), f(own.y), f(own.z), f(own.w));
}

template <typename F> void map(const Array<float> &x, Array<float> &y, F f) {
    map_kernel<<<LARGE / 4 / BLOCK, BLOCK, 0, stream()>>>((const float4 *)x.data, (float4 *)y.data, f);
}

template <bool FUSED> Samples chain() {
    Array<float> x(LARGE, Entry{0}), a(LARGE, All<float>{0}), b(LARGE, All<float>{0}), y(LARGE, All<float>{0});
    Samples samples = sample(STEPS, [&] {
        if (FUSED) return map(x, y, AllFour{});
        map(x, a, Scale{}), map(a, b, Shift{}), map(b, a, Square{}), map(a, y, Cap{});
    });
    y.verify([](size_t i) { return AllFour{}(Entry{0}(i)); });
    return samples;
}

Samples chain_and_sum() {
    Array<float> x(LARGE, Entry{0}), total(1, All<float>{0});
    auto terms = thrust::make_transform_iterator(x.data, Both{});
    size_t bytes = 0;
    CHECK(cub::DeviceReduce::Sum(nullptr, bytes, terms, total.data, int(LARGE), stream()));
    Array<char> scratch(bytes, All<char>{0});
    Samples samples = sample(STEPS, [&] {
        CHECK(cub::DeviceReduce::Sum(scratch.data, bytes, terms, total.data, int(LARGE), stream()));
    });
    double exact = 0;
    for (size_t i = 0; i < LARGE; i++) exact += Both{}(Entry{0}(i));
    require(std::abs(total.read()[0] / exact - 1) < 1e-5, "the sum is right");
    return samples;
}

// Conjugate gradients, as the example does them: three kernels an iteration, with every scalar on the
// device. The host looks once for each launch of a graph of ROUND iterations.

constexpr int ROUND = 64;

struct Csr {
    int rows;
    const unsigned *starts, *columns;
    const double *values;
};

__device__ void add_to(double *total, double own) {
    __shared__ typename cub::BlockReduce<double, BLOCK>::TempStorage scratch;
    double sum = cub::BlockReduce<double, BLOCK>(scratch).Sum(own);
    if (threadIdx.x == 0) atomicAdd(total, sum);
}

__global__ void multiply(Csr a, const double *__restrict__ p, double *__restrict__ ap, double *pap) {
    int row = blockIdx.x * BLOCK + threadIdx.x;
    double sum = 0;
    if (row < a.rows) {
        for (unsigned k = a.starts[row]; k < a.starts[row + 1]; k++) sum += a.values[k] * p[a.columns[k]];
        ap[row] = sum;
        sum *= p[row];
    }
    add_to(pap, sum);
}

__global__ void step(int rows, double enough, double *rr, const double *pap, const double *__restrict__ p,
                     const double *__restrict__ ap, double *__restrict__ x, double *__restrict__ r) {
    int row = blockIdx.x * BLOCK + threadIdx.x;
    double alpha = rr[0] > enough ? rr[0] / *pap : 0, own = 0;
    if (row < rows) {
        x[row] += alpha * p[row];
        own = r[row] -= alpha * ap[row];
    }
    add_to(rr + 1, own * own);
}

__global__ void turn(int rows, const double *rr, const double *__restrict__ r, double *__restrict__ p) {
    int row = blockIdx.x * BLOCK + threadIdx.x;
    if (row < rows) p[row] = r[row] + rr[1] / rr[0] * p[row];
}

template <typename T> const T *on_device(const std::vector<T> &values) {
    T *data;
    CHECK(cudaMalloc(&data, values.size() * sizeof(T)));
    CHECK(cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return data;
}

using Rows = std::vector<std::map<unsigned, double>>;

Rows read_symmetric(const char *path) {
    require(path, "USM_MATRIX names a file");
    std::ifstream file(path);
    std::string comment;
    while (file.peek() == '%') std::getline(file, comment);
    size_t size, entries;
    require(bool(file >> size >> size >> entries), "the file has a size");
    Rows rows(size);
    for (unsigned row, column; entries > 0; entries--) {
        double value;
        require(bool(file >> row >> column >> value), "the file has its entries");
        rows.at(row - 1)[column - 1] = rows.at(column - 1)[row - 1] = value;
    }
    return rows;
}

// The seconds of an iteration, in one solution of A x = (1, ..., 1).
double solve(const Rows &rows, Csr a) {
    int n = a.rows, blocks = (n + BLOCK - 1) / BLOCK, iterations = 0;
    Array<double> x(n, All<double>{0}), r(n, All<double>{1}), p(n, All<double>{1}), ap(n, All<double>{0});
    Array<double> scalars(2 * ROUND + 1, All<double>{double(n)});
    double *rr = scalars.data, *pap = rr + ROUND + 1, *seen, enough = 1e-16 * n;
    CHECK(cudaMallocHost(&seen, scalars.len * sizeof(double)));

    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal));
    CHECK(cudaMemcpyAsync(rr, rr + ROUND, sizeof(double), cudaMemcpyDeviceToDevice, stream()));
    CHECK(cudaMemsetAsync(rr + 1, 0, 2 * ROUND * sizeof(double), stream()));
    for (int k = 0; k < ROUND; k++) {
        multiply<<<blocks, BLOCK, 0, stream()>>>(a, p.data, ap.data, pap + k);
        step<<<blocks, BLOCK, 0, stream()>>>(n, enough, rr + k, pap + k, p.data, ap.data, x.data, r.data);
        turn<<<blocks, BLOCK, 0, stream()>>>(n, rr + k, r.data, p.data);
    }
    CHECK(cudaMemcpyAsync(seen, rr, scalars.len * sizeof(double), cudaMemcpyDeviceToHost, stream()));
    CHECK(cudaStreamEndCapture(stream(), &graph));

    auto began = std::chrono::steady_clock::now();
    cudaGraphExec_t round;
    CHECK(cudaGraphInstantiate(&round, graph, 0));
    do {
        CHECK(cudaGraphLaunch(round, stream()));
        finish();
        for (int k = 0; k < ROUND; k++) iterations += seen[k] > enough;
    } while (seen[ROUND] > enough && iterations < 100 * n);
    std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - began;

    auto solution = x.read();
    double squares = 0;
    for (const auto &row : rows) {
        double rest = 1;
        for (auto [column, value] : row) rest -= value * solution[column];
        squares += rest * rest;
    }
    require(std::sqrt(squares / n) < 1e-7, "the residual is small");
    return seconds.count() / iterations;
}

Samples cg() {
    Rows rows = read_symmetric(std::getenv("USM_MATRIX"));
    std::vector<unsigned> starts{0}, columns;
    std::vector<double> values;
    for (const auto &row : rows) {
        for (auto [column, value] : row) columns.push_back(column), values.push_back(value);
        starts.push_back(columns.size());
    }
    Csr a{int(rows.size()), on_device(starts), on_device(columns), on_device(values)};
    solve(rows, a);
    Samples samples;
    for (int run = 1; run < RUNS; run++) samples.push_back(solve(rows, a));
    return samples;
}

int main(int count, char **arguments) {
    const Measures measures = {
        {"chain", chain<false>}, {"chain_by_hand", chain<true>}, {"chain_and_sum_by_hand", chain_and_sum}, {"cg", cg},
    };
    serve(measures, count, arguments);
}
