// Timing and reporting as in benches/src/sample.rs, and what every measure needs.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#define CHECK(call) require((call) == cudaSuccess, #call)

using Samples = std::vector<double>;

constexpr int RUNS = 10;

inline void require(bool holds, const char *what) {
    if (!holds) {
        std::fprintf(stderr, "failed: %s (%s)\n", what, cudaGetErrorString(cudaGetLastError()));
        std::exit(1);
    }
}

inline cudaStream_t stream() {
    static cudaStream_t own = nullptr;
    if (!own) CHECK(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking));
    return own;
}

inline void finish() { CHECK(cudaStreamSynchronize(stream())); }

// Each sample is of `units` calls and one wait. The first run warms up.
template <typename Step> Samples sample(int units, Step step) {
    Samples samples;
    for (int run = 0; run < RUNS; run++) {
        finish();
        auto began = std::chrono::steady_clock::now();
        for (int unit = 0; unit < units; unit++) step();
        finish();
        std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - began;
        if (run > 0) samples.push_back(seconds.count() / units);
    }
    CHECK(cudaGetLastError());
    return samples;
}

using Measures = std::map<std::string, Samples (*)()>;

// Takes the measures that the arguments name.
inline void serve(const Measures &measures, int count, char **arguments) {
    for (int nth = 1; nth < count; nth++) {
        require(measures.count(arguments[nth]), "there is such a measure");
        Samples samples = measures.at(arguments[nth])();
        std::printf("%s", arguments[nth]);
        for (double seconds : samples) std::printf(" %e", seconds);
        std::printf("\n");
    }
}

__host__ __device__ inline unsigned noise(size_t index) {
    unsigned word = unsigned(index) * 0x9e3779b1u;
    return (word ^ (word >> 15)) * 0x85ebca6bu;
}

template <typename T, typename F> __global__ void generate(T *out, size_t len, F value) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < len) out[i] = value(i);
}

// Device memory, whose element i starts as value(i).
template <typename T> struct Array {
    T *data;
    size_t len;

    template <typename F> Array(size_t len, F value) : len(len) {
        CHECK(cudaMalloc(&data, len * sizeof(T)));
        generate<<<(len + 255) / 256, 256, 0, stream()>>>(data, len, value);
        finish();
    }
    Array(const Array &) = delete;
    ~Array() { CHECK(cudaFree(data)); }

    std::vector<T> read() const {
        std::vector<T> out(len);
        CHECK(cudaMemcpy(out.data(), data, len * sizeof(T), cudaMemcpyDeviceToHost));
        return out;
    }

    template <typename F> void verify(F expected) const {
        auto values = read();
        for (size_t i = 0; i < len; i++) require(values[i] == expected(i), "the result is right");
    }
};

template <typename T> struct All {
    T value;
    __host__ __device__ T operator()(size_t) const { return value; }
};

struct Noise {
    __host__ __device__ unsigned operator()(size_t i) const { return noise(i); }
};

struct Entry {
    size_t first;
    __host__ __device__ float operator()(size_t i) const { return float(noise(first + i) >> 29); }
};

template <typename T> std::vector<double> times(const Array<T> &matrix, const std::vector<double> &vector) {
    std::vector<T> entries = matrix.read();
    std::vector<double> out(entries.size() / vector.size());
    for (size_t i = 0; i < entries.size(); i++) out[i / vector.size()] += float(entries[i]) * vector[i % vector.size()];
    return out;
}

// Checks each element of `c`, which has so many columns, by its product with a vector.
template <typename T> void verify_product(const Array<float> &c, const Array<T> &a, const Array<T> &b, size_t columns) {
    std::vector<double> probe(columns);
    for (size_t i = 0; i < columns; i++) probe[i] = Entry{0}(i) + 1;
    require(times(c, probe) == times(a, times(b, probe)), "the product is right");
}
