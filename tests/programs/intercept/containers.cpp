// Puts the runtime's own list and tree functions through random changes, next to a plain vector.
#include <algorithm>
#include <cstdlib>
#include <list>
#include <random>
#include <set>
#include <thread>
#include <vector>

static void require(bool holds) {
    if (!holds)
        std::abort();
}

template <class Container>
static void require_same(const Container &container, const std::vector<int> &model) {
    require(std::equal(container.begin(), container.end(), model.begin(), model.end()));
    require(std::equal(container.rbegin(), container.rend(), model.rbegin(), model.rend()));
}

// The number of black nodes on every path down from a node.
static int black_height(const std::_Rb_tree_node_base *node) {
    if (!node)
        return 0;
    for (const auto *child : {node->_M_left, node->_M_right})
        require(!child || (child->_M_parent == node && (child->_M_color || node->_M_color)));
    int height = black_height(node->_M_left);
    require(height == black_height(node->_M_right));
    return height + (node->_M_color == std::_S_black);
}

static void change_tree(std::mt19937 &random, unsigned range) {
    std::set<int> tree;
    std::vector<int> model;
    for (int step = 0; step < 2000; step++) {
        int key = static_cast<int>(random() % range);
        auto place = std::lower_bound(model.begin(), model.end(), key);
        if (tree.erase(key)) {
            model.erase(place);
        } else {
            tree.insert(key);
            model.insert(place, key);
        }
        require_same(tree, model);
        const auto *root = tree.end()._M_node->_M_parent;
        require(!root || (root->_M_color == std::_S_black && black_height(root) > 0));
    }
}

static void change_lists(std::mt19937 &random) {
    std::list<int> list, other;
    std::vector<int> model, other_model;
    for (int step = 0; step < 2000; step++) {
        long at = static_cast<long>(random() % (model.size() + 1));
        long count = static_cast<long>(random() % (other_model.size() + 1));
        auto place = std::next(list.begin(), at);
        switch (random() % 5) {
        case 0:
            list.insert(place, step);
            model.insert(model.begin() + at, step);
            break;
        case 1:
            list.erase(place, list.end());
            model.resize(at);
            break;
        case 2:
            list.reverse();
            std::reverse(model.begin(), model.end());
            break;
        case 3:
            list.swap(other);
            model.swap(other_model);
            break;
        default:
            list.splice(place, other, other.begin(), std::next(other.begin(), count));
            model.insert(model.begin() + at, other_model.begin(), other_model.begin() + count);
            other_model.erase(other_model.begin(), other_model.begin() + count);
        }
        require_same(list, model);
        require_same(other, other_model);
    }
}

// An initialiser that throws is tried again, and one that returns is not.
static int attempts_until_initialised() {
    static int attempts;
    static const int result = ++attempts < 2 ? throw attempts : attempts;
    return result;
}

int main() {
    std::thread([] {
        std::mt19937 random(1);
        for (unsigned range : {2, 8, 200})
            change_tree(random, range);
        change_lists(random);
        try {
            attempts_until_initialised();
            std::abort();
        } catch (int) {
            require(attempts_until_initialised() == 2);
        }
        require(attempts_until_initialised() == 2);
    }).join();
}
