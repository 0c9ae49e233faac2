// When one partition fails, its exception leaves scan() at once and unwinding frees the rows,
// although the task for the other partition may not have read its share yet.
#include <future>
#include <span>
#include <stdexcept>
#include <thread>
#include <unistd.h>
#include <vector>

class TaskRunner {
public:
    ~TaskRunner() {
        for (auto &thread : threads_)
            thread.join();
    }

    template <class Function>
    std::future<long> submit(Function function) {
        std::packaged_task<long()> task(std::move(function));
        auto result = task.get_future();
        threads_.emplace_back(std::move(task));
        return result;
    }

private:
    std::vector<std::thread> threads_;
};

static long sum_partition(int partition, std::span<const long> rows) {
    if (partition == 0) {
        usleep(50000);
        throw std::runtime_error("partition is offline");
    }
#ifdef FLIP
    usleep(100000);
#endif
    long sum = 0;
    for (long row : rows) // USE
        sum += row;       // USE
    return sum;
}

static long scan(TaskRunner &runner, int partitions, std::size_t rows_each) {
    std::vector<std::future<long>> sums;
    std::vector<long> rows(partitions * rows_each, 1);
    for (int partition = 0; partition < partitions; ++partition) {
        std::span<const long> share(rows.data() + partition * rows_each, rows_each);
        sums.push_back(runner.submit([=] { return sum_partition(partition, share); }));
    }

    long total = 0;
    for (auto &sum : sums)
        total += sum.get();
    return total;
} // FREE

int main() {
    TaskRunner runner;
    try {
        scan(runner, 2, 8);
    } catch (const std::runtime_error &) {
        return 0;
    }
    return 1;
}
