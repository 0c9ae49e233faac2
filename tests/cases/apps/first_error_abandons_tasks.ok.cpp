// scan() waits for every task before it collects any result, so an exception can only leave
// the function once nothing refers to the rows.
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
    long sum = 0;
    for (long row : rows)
        sum += row;
    return sum;
}

static long scan(TaskRunner &runner, int partitions, std::size_t rows_each) {
    std::vector<std::future<long>> sums;
    std::vector<long> rows(partitions * rows_each, 1);
    for (int partition = 0; partition < partitions; ++partition) {
        std::span<const long> share(rows.data() + partition * rows_each, rows_each);
        sums.push_back(runner.submit([=] { return sum_partition(partition, share); }));
    }

    for (auto &sum : sums)
        sum.wait();
    long total = 0;
    for (auto &sum : sums)
        total += sum.get();
    return total;
}

int main() {
    TaskRunner runner;
    try {
        scan(runner, 2, 8);
    } catch (const std::runtime_error &) {
        return 0;
    }
    return 1;
}
