"""What torch_npu does with the runtime: devices, streams, graphs, files and data loading."""

import io
import os
import unittest

import torch
import torch_npu
from torch.testing import assert_close


class Runtime(unittest.TestCase):
    def test_tensors_move_between_devices(self):
        self.assertEqual(torch.npu.device_count(), 8)
        first = torch.arange(6.0, device="npu:0")
        second = first.to("npu:1") * 2
        self.assertEqual(str(second), "tensor([ 0.,  2.,  4.,  6.,  8., 10.], device='npu:1')")

    def test_events_order_streams_and_measure_time(self):
        side = torch.npu.Stream()
        began, ended = (torch.npu.Event(enable_timing=True) for _ in range(2))
        with torch.npu.stream(side):
            began.record()
            square = torch.ones(256, 256, device="npu") @ torch.ones(256, 256, device="npu")
            ended.record()
        torch.npu.current_stream().wait_event(ended)
        self.assertEqual(square.sum().item(), 256**3)
        self.assertGreater(began.elapsed_time(ended), 0)

    def test_the_allocator_reuses_memory_and_reports_when_there_is_none(self):
        before = torch.npu.memory_allocated()
        for size in range(1, 40):
            self.assertEqual(torch.ones(size << 16, device="npu")[-1].item(), 1)
        self.assertEqual(torch.npu.memory_allocated(), before)
        with self.assertRaisesRegex(RuntimeError, "out of memory"):
            torch.empty(1 << 38, device="npu")
        torch.npu.empty_cache()

    @unittest.skipIf(os.getenv("TASK_QUEUE_ENABLE") == "2", "torch_npu refuses to capture")
    def test_a_graph_replays_on_new_data_with_new_random_numbers(self):
        given = torch.zeros(64, device="npu")
        graph = torch.npu.NPUGraph()
        with torch.npu.graph(graph):
            doubled, noise = given * 2 + 1, torch.rand(64, device="npu")
        draws = []
        for value in (3, 5):
            given.fill_(value)
            graph.replay()
            assert_close(doubled.cpu(), torch.full((64,), value * 2 + 1.0))
            draws.append(noise.cpu())
        self.assertFalse(torch.equal(*draws))

    def test_a_cast_to_a_private_format_keeps_the_values(self):
        values = torch.arange(120.0).view(2, 3, 4, 5)
        for private_format in (3, 29):
            cast = torch_npu.npu_format_cast(values.npu()[1:], private_format)
            assert_close((cast + 1).cpu(), values[1:] + 1)

    def test_a_seed_repeats_random_numbers(self):
        torch.manual_seed(7)
        first, second = torch.randn(4096, device="npu"), torch.randn(4096, device="npu")
        torch.manual_seed(7)
        self.assertTrue(torch.equal(first, torch.randn(4096, device="npu")))
        self.assertFalse(set(first.tolist()[:64]) & set(second.tolist()[:64]))

    def test_tensors_are_saved_and_loaded(self):
        state = {"a": torch.arange(12.0).view(3, 4).npu().t(), "b": torch.ones(3).npu().bfloat16()}
        file = io.BytesIO()
        torch.save(state, file)
        file.seek(0)
        assert_close(torch.load(file), state)

    def test_loader_workers_feed_pinned_batches(self):
        torch.ones(1).pin_memory().npu()  # so the workers are forked from a process that has both
        loader = torch.utils.data.DataLoader(range(64), 8, num_workers=2, pin_memory=True)
        total = torch.zeros((), dtype=torch.int64, device="npu")
        for batch in loader:
            self.assertTrue(batch.is_pinned())
            total += batch.to("npu", non_blocking=True).sum()
        self.assertEqual(total.item(), 63 * 64 // 2)

    def test_the_gradient_scaler_skips_a_step_that_overflows(self):
        weight = torch.ones(4, device="npu", requires_grad=True)
        optimizer = torch.optim.SGD([weight], lr=0.25)
        scaler = torch.amp.GradScaler("npu", init_scale=2.0**16)
        for expected in (1, 0.75):
            optimizer.zero_grad()
            scaler.scale(weight.half().float().sum()).backward()
            scaler.step(optimizer)
            scaler.update()
            self.assertEqual(weight.tolist(), [expected] * 4)


if __name__ == "__main__":
    unittest.main()
