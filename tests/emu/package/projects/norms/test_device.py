import os

import pytest
import torch
import tvm_ffi


def test_vendor():
    is_amd = "gfx" in os.environ["KERNELGATE_EMU_DEVICE"]
    card = torch.cuda.get_device_properties(0)
    assert (torch.version.hip is not None, torch.version.cuda is None) == (is_amd, is_amd)
    assert (card.major, card.minor) == ((9, 4) if is_amd else (9, 0))
    assert (card.warp_size, card.multi_processor_count) == ((64, 304) if is_amd else (32, 132))
    assert card.shared_memory_per_block == (65536 if is_amd else 49152)
    assert (card.max_threads_per_block, card.max_threads_per_multi_processor) == (1024, 2048)


def test_random_numbers():
    """The values are an H200's."""
    torch.manual_seed(5)
    assert torch.randn(7, device="cuda")[[0, 6]].tolist() == pytest.approx([0.3096873, -2.3818633], abs=1e-6)
    assert torch.rand(1300001, device="cuda")[[0, -1]].tolist() == [0.34722113609313965, 0.1570412814617157]
    assert torch.randn(900, 1000, device="cuda", dtype=torch.bfloat16)[-1, -1] == -0.7109375
    assert torch.randint(-3, 100, (300000,), device="cuda").sum() == 14381502
    assert torch.randint(0, 2**40, (700000,), device="cuda")[-1] == 790350189104


def test_long_sums_round_once():
    x = torch.randn(4096, 8, device="cuda", dtype=torch.bfloat16)
    bias = torch.zeros(8, device="cuda", dtype=torch.bfloat16, requires_grad=True)
    torch.layer_norm(x, [8], torch.ones_like(bias), bias).backward(x)
    assert torch.equal(bias.grad, x.double().sum(0).bfloat16())


def test_dlpack():
    x = torch.arange(3, device="cuda")
    shared = tvm_ffi.from_dlpack(x)
    assert shared.device.type == ("rocm" if torch.version.hip else "cuda")
    assert torch.equal(torch.from_dlpack(shared), x)


def test_compile_traces_a_graph():
    @torch.compile(mode="max-autotune", fullgraph=True)
    def compiled(x):
        return x.sum() + torch.cuda.get_device_properties(x.device).max_threads_per_block

    assert compiled(torch.ones(2, device="cuda")) == 1026
    assert torch._dynamo.utils.counters["stats"]["unique_graphs"] == 1


def test_devices_do_not_mix():
    with pytest.raises(RuntimeError, match="same device"):
        torch.ones(2, device="cuda") + torch.ones(2)
