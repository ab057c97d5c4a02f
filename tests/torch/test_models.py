"""Small models of the usual kinds, with seeded weights, give the CPU's results on `npu`."""

import copy
import os
import unittest

# torch_npu otherwise computes every GELU in its tanh form.
os.environ["TORCH_NPU_USE_COMPATIBLE_IMPL"] = "1"

import torch
import transformers as hf
from torch.testing import assert_close

SIZES = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 97}


def gpt2():
    quiet = {"resid_pdrop": 0, "embd_pdrop": 0, "attn_pdrop": 0}
    return hf.GPT2LMHeadModel(hf.GPT2Config(**SIZES, **quiet, bos_token_id=0, eos_token_id=0))


def llama():
    config = hf.LlamaConfig(**SIZES, intermediate_size=96, num_key_value_heads=2)
    return hf.LlamaForCausalLM(config)


def resnet():
    sizes = {"embedding_size": 8, "hidden_sizes": [8, 16], "depths": [1, 1], "num_labels": 5}
    return hf.ResNetForImageClassification(hf.ResNetConfig(**sizes, layer_type="basic"))


def losses(model, batch, device):
    model = copy.deepcopy(model).to(device).train()
    batch = {name: tensor.to(device) for name, tensor in batch.items()}
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    history = []
    for _ in range(6):
        optimizer.zero_grad()
        loss = model(**batch).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        history.append(loss.item())
    return history


class Models(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(1)
        self.tokens = torch.randint(3, 97, (3, 11))

    def test_language_models_generate_the_same_tokens(self):
        mask = torch.ones_like(self.tokens)
        mask[0, :4] = 0
        for model in (gpt2().eval(), llama().eval()):
            texts = [
                model.to(device).generate(
                    self.tokens.to(device), attention_mask=mask.to(device), max_new_tokens=8
                )
                for device in ("cpu", "npu")
            ]
            assert_close(texts[1].cpu(), texts[0])

    def test_encoders_give_the_same_states(self):
        bert = hf.BertModel(hf.BertConfig(**SIZES, intermediate_size=96))
        t5 = hf.T5EncoderModel(hf.T5Config(**SIZES, d_ff=96, d_kv=16))
        for model in (bert.eval(), t5.eval()):
            expected = model(self.tokens).last_hidden_state
            got = model.npu()(self.tokens.npu()).last_hidden_state
            assert_close(got.cpu(), expected, rtol=1e-4, atol=1e-4)

    def test_training_follows_the_same_losses(self):
        text = {"input_ids": self.tokens, "labels": self.tokens}
        images = {"pixel_values": torch.randn(4, 3, 32, 32), "labels": torch.arange(4)}
        for model, batch in ((gpt2(), text), (llama(), text), (resnet(), images)):
            expected = losses(model, batch, "cpu")
            self.assertLess(expected[-1], expected[0])
            assert_close(losses(model, batch, "npu"), expected, rtol=2e-3, atol=0)
