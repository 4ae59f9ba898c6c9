// DPC++'s side of the comparisons on a CPU. It times and reports as in benches/src/sample.rs.
//
//     icpx -fsycl -O3 main.cpp -o sycl

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include <sycl/sycl.hpp>

namespace {

using Samples = std::vector<double>;

constexpr int RUNS = 10;

void require(bool holds, const char *otherwise) {
    if (!holds) throw std::runtime_error(otherwise);
}

// In order, as each command here depends on the one before it.
sycl::queue cpu_queue() { return sycl::queue(sycl::cpu_selector_v, sycl::property::queue::in_order()); }

// Each sample is of `units` calls and one wait. The first run warms up.
template <typename Step> Samples sample(sycl::queue &q, int units, Step step) {
    Samples samples;
    for (int run = 0; run < RUNS; run++) {
        auto began = std::chrono::steady_clock::now();
        for (int unit = 0; unit < units; unit++) step();
        q.wait_and_throw();
        std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - began;
        if (run > 0) samples.push_back(seconds.count() / units);
    }
    return samples;
}

// A buffer that owns its memory, so that nothing is written back to the host.
sycl::buffer<uint32_t> filled(size_t len, uint32_t value) {
    const std::vector<uint32_t> values(len, value);
    return {values.begin(), values.end()};
}

// Each launch adds three to each element of `total`.
Samples launch() {
    constexpr size_t LEN = 1024;
    constexpr int LAUNCHES = 10'000;
    sycl::queue q = cpu_queue();
    auto a = filled(LEN, 1), b = filled(LEN, 2), total = filled(LEN, 0);
    Samples samples = sample(q, LAUNCHES, [&] {
        q.submit([&](sycl::handler &group) {
            sycl::accessor left(a, group, sycl::read_only), right(b, group, sycl::read_only);
            sycl::accessor sum(total, group, sycl::read_write);
            group.parallel_for(sycl::range(LEN), [=](sycl::id<1> i) { sum[i] += left[i] + right[i]; });
        });
    });
    sycl::host_accessor sums(total, sycl::read_only);
    auto is_right = [](uint32_t sum) { return sum == 3 * RUNS * LAUNCHES; };
    require(std::all_of(sums.begin(), sums.end(), is_right), "the result is wrong");
    return samples;
}

// The forms that take a queue would look up its device and context in every call.
Samples allocate() {
    constexpr size_t BYTES = 4096;
    constexpr int PAIRS = 100'000;
    sycl::queue q = cpu_queue();
    const sycl::device device = q.get_device();
    const sycl::context context = q.get_context();
    return sample(q, PAIRS, [&] {
        void *block = sycl::malloc_device(BYTES, device, context);
        require(block != nullptr, "an allocation failed");
        sycl::free(block, context);
    });
}

// The product of `benches/src/bin/ours/kernels.rs`, of matrices of small whole numbers.
Samples product() {
    constexpr size_t N = 1024, TILE = 16;
    sycl::queue q = cpu_queue();
    float *a = sycl::malloc_shared<float>(3 * N * N, q), *b = a + N * N, *c = b + N * N;
    require(a != nullptr, "an allocation failed");
    for (uint32_t i = 0; i < 2 * N * N; i++) a[i] = float(i * 0x9e3779b1u >> 29);
    const size_t n = N;
    Samples samples = sample(q, 10, [&] {
        q.submit([&](sycl::handler &group) {
            sycl::local_accessor<float> left(TILE * TILE, group), right(TILE * TILE, group);
            group.parallel_for(sycl::nd_range<2>({N, N}, {TILE, TILE}), [=](sycl::nd_item<2> item) {
                size_t row = item.get_global_id(0), column = item.get_global_id(1);
                size_t y = item.get_local_id(0), x = item.get_local_id(1);
                float sum = 0;
                for (size_t start = 0; start < n; start += TILE) {
                    left[y * TILE + x] = a[row * n + start + x];
                    right[y * TILE + x] = b[(start + y) * n + column];
                    sycl::group_barrier(item.get_group());
                    for (size_t k = 0; k < TILE; k++) sum += left[y * TILE + k] * right[k * TILE + x];
                    sycl::group_barrier(item.get_group());
                }
                c[row * n + column] = sum;
            });
        });
    });
    for (size_t at = 0; at < N * N; at += 997) {
        float sum = 0;
        for (size_t k = 0; k < N; k++) sum += a[at / N * N + k] * b[k * N + at % N];
        require(c[at] == sum, "the result is wrong");
    }
    sycl::free(a, q);
    return samples;
}

} // namespace

int main(int count, char **arguments) {
    const std::map<std::string, Samples (*)()> measures = {
        {"launch", launch}, {"allocate", allocate}, {"product", product}};
    for (int nth = 1; nth < count; nth++) {
        try {
            require(measures.count(arguments[nth]), "there is no such measure");
            Samples samples = measures.at(arguments[nth])();
            std::printf("%s", arguments[nth]);
            for (double seconds : samples) std::printf(" %e", seconds);
            std::printf("\n");
        } catch (const std::exception &error) {
            std::fprintf(stderr, "%s: %s\n", arguments[nth], error.what());
            return 1;
        }
    }
}
