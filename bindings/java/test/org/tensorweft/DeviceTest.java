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

/** On two emulated devices, or on any number of real ones. */
public final class DeviceTest {
  private static final String LAST = "cuda:" + (Devices.count() - 1);
  private static final String ABSENT = "cuda:" + Devices.count();

  @Rule public final TestRule rule = Checks.noHangOrLeak();

  private static Tensor pairOn(Context context, String device) {
    return context.own(Tensor.of(new float[] {1, -2}, 2)).to(context, device);
  }

  // D8
  @Test
  public void streamsOrderThemselvesByTheirTensors() {
    String emulated = System.getenv().getOrDefault("WEFT_EMULATED_DEVICES", "");
    if (!emulated.isEmpty()) {
      assertEquals(Integer.parseInt(emulated), Devices.count());
    }
    try (Scope scope = Context.LOCAL.newScope()) {
      Tensor x = pairOn(scope, LAST);
      assertEquals(LAST, x.device());
      assertEquals("float32[2] on " + LAST, x.toString());
      int stream = Devices.newStream();
      Context side = scope.withStream(stream);
      assertEquals((long) stream, side.invoke("weft::stream"));
      assertArrayEquals(new float[] {0, 2}, Ops.relu(scope, Ops.neg(side, x)).toFloatArray(), 0);
      try (DeviceEvent event = new DeviceEvent(side, LAST)) {
        event.awaitOn(scope, "cuda:0");
        event.synchronize();
      }
      Devices.synchronize(side, LAST);
      assertTrue(Devices.memory(LAST).used() > 0);
      assertFails(Code.FAILED_PRECONDITION, LAST, x::map);
      assertFails(Code.INVALID_ARGUMENT, ABSENT, () -> x.to(scope, ABSENT));
    }
    Devices.releaseCache(LAST);
    assertEquals(new Devices.Memory(0, 0), Devices.memory(LAST));
  }

  // D1, D2, D3, D4, D6, D10
  @Test
  public void tensorsAndGradientsFollowTheMaps() {
    WorkerOptions options = WorkerOptions.defaults().withDeviceMap("b", Map.of("cuda:0", LAST));
    assertFails(
        Code.INVALID_ARGUMENT, "both", () -> options.withDeviceMap("b", Map.of("cuda:0", "cpu")));
    try (Group group = new Group(2, options.withDeviceChannels("cuda_staged"))) {
      group.get(1).register("where", request -> request.get(0, Tensor.class).device());
      group.each(Worker::start);
      try (Pass pass = group.get(0).beginPass()) {
        Tensor x = pairOn(pass, "cuda:0").requireGrad();
        assertEquals(LAST, pass.call("b", "where", x));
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
    try (Model model = Model.load(file, ModelOptions.defaults().withDevice(LAST));
        Scope scope = Context.LOCAL.newScope()) {
      assertEquals(LAST, model.device());
      Object[] sample = model.sampleInputs(scope, "forward").orElseThrow();
      assertEquals(LAST, model.forward(scope, sample).device());
    }
  }

  @Test
  public void workersHaveTheDevicesOfTheirOptions() {
    try (Worker worker = Worker.join(WorkerOptions.defaults().withDevices(LAST))) {
      assertEquals(List.of(LAST), worker.devices());
    }
  }
}
