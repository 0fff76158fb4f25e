package org.tensorweft;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;
import static org.tensorweft.Checks.assertFails;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TestRule;

/** On two emulated devices. */
public final class DeviceTest {
  @Rule public final TestRule rule = Checks.noHangOrLeak();

  private static Tensor pairOn(Context context, String device) {
    return context.own(Tensor.of(new float[] {1, -2}, 2)).to(context, device);
  }

  // D8
  @Test
  public void streamsOrderThemselvesByTheirTensors() {
    assertEquals(2, Devices.count());
    try (Scope scope = Context.LOCAL.newScope()) {
      Tensor x = pairOn(scope, "cuda:1");
      assertEquals("cuda:1", x.device());
      assertEquals("float32[2] on cuda:1", x.toString());
      int stream = Devices.newStream();
      Context side = scope.withStream(stream);
      assertEquals((long) stream, side.invoke("weft::stream"));
      assertArrayEquals(new float[] {0, 2}, Ops.relu(scope, Ops.neg(side, x)).toFloatArray(), 0);
      try (DeviceEvent event = new DeviceEvent(side, "cuda:1")) {
        event.awaitOn(scope, "cuda:0");
        event.synchronize();
      }
      Devices.synchronize(side, "cuda:1");
      assertTrue(Devices.memory("cuda:1").used() > 0);
      assertFails(Code.FAILED_PRECONDITION, "cuda:1", x::map);
      assertFails(Code.INVALID_ARGUMENT, "cuda:2", () -> x.to(scope, "cuda:2"));
    }
    Devices.releaseCache("cuda:1");
    assertEquals(new Devices.Memory(0, 0), Devices.memory("cuda:1"));
  }

  // D1, D2, D3, D4, D6, D10
  @Test
  public void tensorsAndGradientsFollowTheMaps() {
    WorkerOptions options = WorkerOptions.defaults().withDeviceMap("b", Map.of("cuda:0", "cuda:1"));
    assertFails(
        Code.INVALID_ARGUMENT, "both", () -> options.withDeviceMap("b", Map.of("cuda:0", "cpu")));
    try (Group group = new Group(2, options.withDeviceChannels("cuda_staged"))) {
      group.get(1).register("where", request -> request.get(0, Tensor.class).device());
      group.each(Worker::start);
      try (Pass pass = group.get(0).beginPass()) {
        Tensor x = pairOn(pass, "cuda:0").requireGrad();
        assertEquals("cuda:1", pass.call("b", "where", x));
        assertEquals("cpu", pass.withDeviceMap(Map.of("cuda:0", "cpu")).call("b", "where", x));
        assertFails(Code.INVALID_ARGUMENT, "cuda:0", () -> pass.call("a", "aten::neg", x));
        pass.backward(Ops.sum(pass, (Tensor) pass.call("b", "aten::relu", x)));
        Tensor gradient = pass.gradient(x).orElseThrow();
        assertEquals("cuda:0", gradient.device());
        assertArrayEquals(new float[] {1, 0}, gradient.toFloatArray(), 0);
        assertEquals("cuda_staged", pass.deviceChannelTo("b"));
        assertEquals(List.of("cuda:0"), pass.devices());
      }
      group.each(Worker::shutdown);
    }
  }

  @Test
  public void modelsLoadOnTheirDevice() {
    Path file = Path.of("tests/oracle/models/mlp.pt2");
    assertEquals(List.of(), Model.inspect(file).get("forward").throughHost());
    try (Model model = Model.load(file, ModelOptions.defaults().withDevice("cuda:1"));
        Scope scope = Context.LOCAL.newScope()) {
      assertEquals("cuda:1", model.device());
      Object[] sample = model.sampleInputs(scope, "forward").orElseThrow();
      assertEquals("cuda:1", model.forward(scope, sample).device());
    }
  }

  @Test
  public void workersHaveTheDevicesOfTheirOptions() {
    try (Worker worker = Worker.join(WorkerOptions.defaults().withDevices("cuda:1"))) {
      assertEquals(List.of("cuda:1"), worker.devices());
    }
  }
}
